"""The one network form that every algorithm breeds and every engine runs."""
