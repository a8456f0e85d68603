"""Accuracy, speed and memory, measured beside peers. Run each as a module."""
