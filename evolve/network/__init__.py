"""Networks: the form in which every algorithm breeds them, and the forward pass that every arena runs."""
