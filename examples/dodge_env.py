"""Dodge, as a Gymnasium environment: steer a ship through a gap in each wall that comes down."""

import gymnasium
import numpy as np
import pygame

SIZE = 400
SHIP_Y = 360
MARGIN = 60  # the least distance from the middle of a gap to the side
WALL_SPEED = 8
INERTIA = 0.92  # the share of its speed that the ship keeps from one tick to the next
WALLS = 20  # passing this many wins


class DodgeEnv(gymnasium.Env):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 60}
    observation_space = gymnasium.spaces.Box(-SIZE, SIZE, (3,))
    action_space = gymnasium.spaces.Discrete(3)

    def __init__(self, render_mode=None, gap=60):
        self.render_mode = render_mode
        self.gap = gap

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = SIZE / 2
        self.speed = 0.0
        self.passed = 0
        self.new_wall()
        return self.observe(), {}

    def new_wall(self):
        self.wall_y = 0
        self.gap_x = self.np_random.uniform(MARGIN, SIZE - MARGIN)

    def observe(self):
        return np.float32([self.gap_x - self.x, SHIP_Y - self.wall_y, self.speed])

    def step(self, action):
        """Play one tick. Action 0 is left, 1 is coast and 2 is right. Each wall that is passed pays 1."""
        self.speed = INERTIA * self.speed + action - 1
        self.x = min(max(self.x + self.speed, 0), SIZE)
        self.wall_y += WALL_SPEED
        through = self.wall_y >= SHIP_Y and abs(self.x - self.gap_x) <= self.gap / 2
        if through:
            self.passed += 1
            self.new_wall()
        won = self.passed == WALLS
        crashed = self.wall_y >= SHIP_Y
        info = {"is_success": won, "vision": [(self.x, SHIP_Y, self.gap_x, self.wall_y)]}
        return self.observe(), float(through), won or crashed, False, info

    def render(self):
        surface = pygame.Surface((SIZE, SIZE))
        surface.fill("orange", (0, self.wall_y - 10, SIZE, 10))
        surface.fill("black", (self.gap_x - self.gap / 2, self.wall_y - 10, self.gap, 10))
        pygame.draw.polygon(surface, "white", [(self.x, SHIP_Y), (self.x + 9, SHIP_Y + 22), (self.x - 9, SHIP_Y + 22)])
        return pygame.surfarray.array3d(surface).swapaxes(0, 1)
