"""How many keys a careful person needs in the widget."""
