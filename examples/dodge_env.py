"""Dodge, as a Gymnasium environment."""

import gymnasium
import numpy as np
import pygame

SIZE, SHIP_Y, WALLS = 400, 360, 20


class DodgeEnv(gymnasium.Env):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 60}
    observation_space = gymnasium.spaces.Box(-SIZE, SIZE, (3,))
    action_space = gymnasium.spaces.Discrete(3)

    def __init__(self, render_mode=None, gap=60):
        self.render_mode, self.gap = render_mode, gap

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.speed, self.passed = SIZE / 2, 0.0, 0
        self.new_wall()
        return self.observe(), {}

    def new_wall(self):
        self.wall_y, self.gap_x = 0, self.np_random.uniform(60, SIZE - 60)

    def observe(self):
        return np.float32([self.gap_x - self.x, SHIP_Y - self.wall_y, self.speed])

    def step(self, action):
        self.speed = 0.92 * self.speed + action - 1
        self.x = min(max(self.x + self.speed, 0), SIZE)
        self.wall_y += 8
        through = self.wall_y >= SHIP_Y and abs(self.x - self.gap_x) <= self.gap / 2
        if through:
            self.passed += 1
            self.new_wall()
        won, crashed = self.passed == WALLS, self.wall_y >= SHIP_Y
        info = {"is_success": won, "vision": [(self.x, SHIP_Y, self.gap_x, self.wall_y)]}
        return self.observe(), float(through), won or crashed, False, info

    def render(self):
        surface = pygame.Surface((SIZE, SIZE))
        surface.fill("orange", (0, self.wall_y - 10, SIZE, 10))
        surface.fill("black", (self.gap_x - self.gap / 2, self.wall_y - 10, self.gap, 10))
        pygame.draw.polygon(surface, "white", [(self.x, SHIP_Y), (self.x + 9, SHIP_Y + 22), (self.x - 9, SHIP_Y + 22)])
        return pygame.surfarray.array3d(surface).swapaxes(0, 1)
