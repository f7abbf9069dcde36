"""What the screens are drawn with. The plots share `theme` and `network_layout`, which import no pygame."""
