"""Motor imagery: how well a network does on a new person, and why."""
