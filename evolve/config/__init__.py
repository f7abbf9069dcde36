"""Settings: their schema, the layers that they are composed from, and the plan that they make."""
