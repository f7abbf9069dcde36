"""my_game: catch the falling ball. Change any of it; the next run compiles it again.

Functions marked with @rule are compiled. They may use numbers, `if`, loops, tuples, `math`, the helpers of
evolve.game, and other rules. They cannot make lists or arrays: whatever must be remembered goes in the state.
"""

from evolve.game import (
    Canvas,
    Colour,
    Episode,
    Floats,
    Game,
    Look,
    Options,
    Port,
    Sight,
    Ticks,
    clamp,
    colours,
    f32,
    i32,
    rule,
    steer,
    uniform,
)

SIZE, PADDLE_Y = 500, 470


class Settings(Options):
    """Change these with --set options.NAME=VALUE."""

    max_ticks: Ticks = 2000
    paddle_width: float = 70.0
    paddle_speed: float = 9.0


class State(Episode):
    """Everything that changes. It starts at zero, and already has `tick`, `done`, `success` and a random state."""

    paddle: f32
    ball_x: f32
    ball_y: f32
    drift: f32
    caught: i32


@rule
def drop_ball(state: State) -> None:
    state.ball_x = uniform(state, 150, SIZE - 150)  # draw from the state, so that seeds repeat
    state.ball_y = 0
    state.drift = uniform(state, -2.5, 2.5)


@rule
def reset(state: State, options: Settings) -> None:
    state.paddle = SIZE / 2
    drop_ball(state)


@rule
def observe(state: State, options: Settings, inputs: Floats) -> None:
    """Write what the network sees. Aim for values from about -1 to 1."""
    inputs[0] = (state.ball_x - state.paddle) / SIZE
    inputs[1] = (PADDLE_Y - state.ball_y) / SIZE


@rule
def step(state: State, options: Settings, outputs: Floats) -> float:
    """Play one tick, and return its reward. Fitness is the sum of the rewards."""
    state.paddle = clamp(state.paddle + outputs[0] * options.paddle_speed, 0, SIZE)
    state.ball_x += state.drift
    state.ball_y += 9
    if state.ball_y < PADDLE_Y:
        return 0.0
    if abs(state.ball_x - state.paddle) > options.paddle_width / 2:
        state.done = True
        return 0.0
    state.caught += 1
    drop_ball(state)
    return 1.0


@rule
def finish(state: State, options: Settings) -> None:
    state.success = state.ball_y < PADDLE_Y  # time ran out before a ball was missed


# The rest is ordinary Python, and only the viewer uses it. help(Canvas) lists what can be drawn.


def draw_scene(canvas: Canvas, state: State, options: Settings) -> None:
    canvas.text(str(state.caught), (SIZE / 2, 60), 48, colours.STEEL)
    canvas.circle((state.ball_x, state.ball_y), 10, colours.ORANGE)


def draw_paddle(canvas: Canvas, state: State, options: Settings, colour: Colour, lead: State) -> None:
    canvas.rect(state.paddle - options.paddle_width / 2, PADDLE_Y, options.paddle_width, 12, colour, radius=6)


def vision(state: State, options: Settings, inputs: Floats) -> list[Sight]:
    ball = state.paddle + inputs[0] * SIZE, PADDLE_Y - inputs[1] * SIZE
    return [Sight((state.paddle, PADDLE_Y), ball, nearness=1 - inputs[1])]


GAME = Game(
    name="my_game",
    state=State,
    options=Settings,
    inputs=["ball across", "ball height"],
    outputs=[Port("move", -1, 1)],  # for a choice, list plain names and use largest(outputs, count)
    reset=reset,
    observe=observe,
    step=step,
    finish=finish,
    metrics=["caught"],
    look=Look(
        size=(SIZE, SIZE),
        scene=draw_scene,
        player=draw_paddle,
        vision=vision,
        control=lambda state, options, keys: [steer(keys)],
        keys="Left and right move the paddle",
    ),
)
