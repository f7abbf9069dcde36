"""What the screens are drawn with. The plots share `theme` and `graph`, which import no pygame."""
