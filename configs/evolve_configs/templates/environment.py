"""my_game: catch the falling ball, as a Gymnasium environment. Any Python works here, pygame included."""

from typing import Any

import gymnasium
import numpy as np
import pygame

SIZE = 500
PADDLE_Y = 470
BALLS = 10


class Catch(gymnasium.Env[Any, Any]):
    """Keyword arguments come from --set options.NAME=VALUE."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 60}

    def __init__(self, render_mode: str | None = None, paddle_width: float = 70) -> None:
        self.render_mode = render_mode
        self.paddle_width = paddle_width
        self.observation_space = gymnasium.spaces.Box(-SIZE, SIZE, (2,))  # Evolve measures and scales the inputs
        self.action_space = gymnasium.spaces.Discrete(3)  # left, stay, right

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Set everything here: one object plays many episodes."""
        super().reset(seed=seed)  # this seeds self.np_random
        self.paddle = SIZE / 2
        self.caught = 0
        self.drop_ball()
        return self.observe(), {}

    def drop_ball(self) -> None:
        self.ball = pygame.Vector2(self.np_random.uniform(150, SIZE - 150), 0)
        self.velocity = pygame.Vector2(self.np_random.uniform(-2.5, 2.5), 9)

    def observe(self) -> Any:
        return np.array([self.ball.x - self.paddle, PADDLE_Y - self.ball.y], np.float32)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play one tick, with no drawing and no clock.tick. Fitness is the sum of the rewards."""
        self.paddle = min(max(self.paddle + 9 * (action - 1), 0), SIZE)
        self.ball += self.velocity
        landed = self.ball.y >= PADDLE_Y
        caught = landed and abs(self.ball.x - self.paddle) <= self.paddle_width / 2
        if caught:
            self.caught += 1
            self.drop_ball()
        info = {"is_success": self.caught == BALLS, "vision": [((self.paddle, PADDLE_Y), tuple(self.ball))]}
        return self.observe(), float(caught), (landed and not caught) or self.caught == BALLS, False, info

    def render(self) -> Any:
        """Return the frame that the viewer shows, shaped (height, width, 3)."""
        surface = pygame.Surface((SIZE, SIZE))
        surface.fill((11, 14, 20))
        pygame.draw.circle(surface, (230, 159, 0), self.ball, 10)
        paddle = self.paddle - self.paddle_width / 2, PADDLE_Y, self.paddle_width, 12
        pygame.draw.rect(surface, (236, 240, 246), paddle, border_radius=6)
        return pygame.surfarray.array3d(surface).swapaxes(0, 1)
