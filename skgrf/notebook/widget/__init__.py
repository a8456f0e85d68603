"""The labelling widget. It needs the ``notebook`` extra."""
