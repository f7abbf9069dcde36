"""Opening the window, and the loop that every screen runs in."""

import os
import re
from typing import Protocol

import pygame

from evolve.errors import EvolveError, InputError

WINDOW_SIZE = (1200, 760)
LEAST_SIZE = (640, 400)
MOST_SIZE = (7680, 4320)
FRAME_RATE = 60
LONGEST_FRAME = 0.1  # seconds of play that one late frame may catch up
INVISIBLE_DRIVERS = ("dummy", "offscreen", "evdev")


class Screen(Protocol):
    """Something that fills the window."""

    closed: bool

    def handle(self, event: pygame.event.Event) -> None: ...

    def update(self, seconds: float) -> None: ...

    def draw(self, surface: pygame.Surface) -> None: ...


def _connect() -> bool:
    """Connect to the display, and say whether a window on it would be seen."""
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    os.environ["SDL_VIDEO_X11_WMCLASS"] = "evolve"  # pygame would call the program __main__.py
    os.environ.setdefault("XDG_RUNTIME_DIR", os.devnull)  # Wayland's library prints an error if this is unset
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in INVISIBLE_DRIVERS


def has_display() -> bool:
    """Say whether a window would be seen. No connection is kept, since losing one would end this process."""
    visible = _connect()
    pygame.display.quit()
    return visible


def require_display(advice: str = "") -> None:
    """Connect to the display that a window will then open on."""
    if not _connect():
        raise EvolveError(f"There is no display to open a window on. {advice}")


def parse_size(text: str | None, default: tuple[int, int]) -> tuple[int, int]:
    """Read the value of --size, such as 1200x760."""
    if text is None:
        return default
    match = re.fullmatch(r"(\d{1,5})[xX](\d{1,5})", text.strip())
    if match:
        width = int(match[1])
        height = int(match[2])
        if LEAST_SIZE[0] <= width <= MOST_SIZE[0] and LEAST_SIZE[1] <= height <= MOST_SIZE[1]:
            return width, height
    raise InputError("--size takes WIDTHxHEIGHT, from {}x{} to {}x{}.".format(*LEAST_SIZE, *MOST_SIZE))


def open_window(title: str, size: tuple[int, int] = WINDOW_SIZE) -> None:
    """Open a resizable window that is no larger than the desktop."""
    pygame.display.init()
    desktop = pygame.display.get_desktop_sizes()[0]
    pygame.display.set_caption(f"Evolve: {title}")
    pygame.display.set_mode((min(size[0], desktop[0]), min(size[1], desktop[1])), pygame.RESIZABLE)


def show_frame(screen: Screen, seconds: float) -> None:
    """Take the waiting events, move on by `seconds`, and draw."""
    for event in pygame.event.get():
        if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
            screen.closed = True
        else:
            screen.handle(event)
    screen.update(seconds)
    surface = pygame.display.get_surface()
    assert surface is not None
    width, height = surface.get_size()
    least_width, least_height = LEAST_SIZE
    if width >= least_width and height >= least_height:
        screen.draw(surface)
    else:
        # The screens need LEAST_SIZE, so a smaller window shows a larger picture that is scaled down.
        growth = max(least_width / width, least_height / height)
        large = pygame.Surface((round(width * growth), round(height * growth)))
        screen.draw(large)
        surface.blit(pygame.transform.smoothscale(large, (width, height)), (0, 0))
    pygame.display.flip()


def run_window(screen: Screen, title: str, size: tuple[int, int] = WINDOW_SIZE) -> None:
    """Show `screen` until it is closed."""
    require_display()
    open_window(title, size)
    clock = pygame.time.Clock()
    try:
        while not screen.closed:
            show_frame(screen, min(LONGEST_FRAME, clock.tick(FRAME_RATE) / 1000))
    finally:
        pygame.display.quit()
