"""Dodge, as a compiled game: steer a ship through a gap in each wall that comes down."""

from evolve.game import (
    Canvas,
    Colour,
    Episode,
    Floats,
    Game,
    Look,
    Options,
    Sight,
    Ticks,
    clamp,
    colours,
    f32,
    largest,
    one_hot,
    rule,
    steer,
    uniform,
)

SIZE = 400
SHIP_Y = 360
MARGIN = 60  # the least distance from the middle of a gap to the side
WALL_SPEED = 8
INERTIA = 0.92  # the share of its speed that the ship keeps from one tick to the next


class DodgeOptions(Options):
    max_ticks: Ticks = 900
    gap: float = 60.0


class Dodge(Episode):
    x: f32
    speed: f32
    wall_y: f32
    gap_x: f32


@rule
def new_wall(state: Dodge) -> None:
    state.wall_y = 0
    state.gap_x = uniform(state, MARGIN, SIZE - MARGIN)


@rule
def reset(state: Dodge, options: DodgeOptions) -> None:
    state.x = SIZE / 2
    new_wall(state)


@rule
def observe(state: Dodge, options: DodgeOptions, inputs: Floats) -> None:
    inputs[0] = (state.gap_x - state.x) / SIZE
    inputs[1] = (SHIP_Y - state.wall_y) / SIZE
    inputs[2] = state.speed / 10


@rule
def step(state: Dodge, options: DodgeOptions, outputs: Floats) -> float:
    """Play one tick. Each wall that is passed pays 1, and hitting one ends the episode."""
    action = largest(outputs, 3)  # 0 is left, 1 is coast and 2 is right
    state.speed = INERTIA * state.speed + action - 1
    state.x = clamp(state.x + state.speed, 0, SIZE)
    state.wall_y += WALL_SPEED
    if state.wall_y < SHIP_Y:
        return 0.0
    if abs(state.x - state.gap_x) > options.gap / 2:
        state.done = True
        return 0.0
    new_wall(state)
    return 1.0


@rule
def finish(state: Dodge, options: DodgeOptions) -> None:
    state.success = state.wall_y < SHIP_Y  # time ran out before a wall was hit


def draw_wall(canvas: Canvas, state: Dodge, options: DodgeOptions) -> None:
    canvas.rect(0, state.wall_y - 10, state.gap_x - options.gap / 2, 10, colours.ORANGE)
    canvas.rect(state.gap_x + options.gap / 2, state.wall_y - 10, SIZE, 10, colours.ORANGE)


def draw_ship(canvas: Canvas, state: Dodge, options: DodgeOptions, colour: Colour, lead: Dodge) -> None:
    canvas.polygon([(state.x, SHIP_Y), (state.x + 9, SHIP_Y + 22), (state.x - 9, SHIP_Y + 22)], colour)


def vision(state: Dodge, options: DodgeOptions, inputs: Floats) -> list[Sight]:
    gap = (state.x + inputs[0] * SIZE, SHIP_Y - inputs[1] * SIZE)
    return [Sight((state.x, SHIP_Y), gap, nearness=1 - inputs[1])]


GAME = Game(
    name="dodge",
    state=Dodge,
    options=DodgeOptions,
    inputs=["gap across", "gap ahead", "speed"],
    outputs=["left", "coast", "right"],
    reset=reset,
    observe=observe,
    step=step,
    finish=finish,
    look=Look(
        size=(SIZE, SIZE),
        scene=draw_wall,
        player=draw_ship,
        vision=vision,
        control=lambda state, options, keys: one_hot(3, 1 + steer(keys)),
        keys="Left and right steer",
    ),
)
