"""An episode of a Python game depends on the network and the seed alone."""

import random
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import gymnasium
import numpy as np
import pygame
import pytest
from support import neat_text

import evolve
from evolve.arenas.environment.instances import Instances
from evolve.arenas.environment.restoring import OpaqueError, Snapshot
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.threads import Threads
from evolve.targets.target import resolve_target

SEEDS = np.array([5, 6, 7])
LEAKY = """
import gymnasium, numpy as np

class Leaky(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-1, 1, (1,))
    action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def __init__(self):
        self.wear = [0.0]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.ticks = 0
        return self.np_random.uniform(-1, 1, 1), {}

    def step(self, action):
        self.ticks += 1
        self.wear[0] += abs(float(action[0]))
        first_word = next(iter({str(number) for number in range(99)}))
        reward = self.wear[0] + int(first_word) if self.ticks == 4 else 0.0
        return self.np_random.uniform(-1, 1, 1), reward, self.ticks == 4, False, {}
"""


def open_arena(target, workers, **settings):
    return resolve_target(target).plan(settings, ExecutionContext(Threads(workers))).arena


@dataclass(slots=True)
class Slotted:
    count: int = 0


class Holder(gymnasium.Env):
    made = 0

    def __init__(self, thing=None):
        Holder.made += 1
        self.thing = thing
        self.is_closed = False

    def close(self):
        self.is_closed = True
        pygame.quit()
        raise SystemExit


def counter_closure():
    count = 0

    def bump():
        nonlocal count
        count += 1
        return count

    return bump


def paint(surface):
    before = tuple(surface.get_at((0, 0)))
    surface.fill("red")
    return before


CHANGES = {
    "nested list": (lambda: [[1]], lambda thing: thing[0].append(2) or len(thing[0])),
    "set": (lambda: {1, 2, 3}, lambda thing: thing.pop()),
    "deque": (lambda: deque([1, 2, 3], 3), lambda thing: thing.popleft()),
    "counter": (lambda: Counter(a=1), lambda thing: thing.update("a") or thing["a"]),
    "ordered": (lambda: OrderedDict(a=1, b=2), lambda thing: thing.popitem()),
    "default": (lambda: defaultdict(list), lambda thing: thing[1].append(1) or len(thing[1])),
    "bytes": (lambda: bytearray(b"ab"), lambda thing: thing.pop()),
    "slots": (Slotted, lambda thing: setattr(thing, "count", thing.count + 1) or thing.count),
    "closure": (counter_closure, lambda thing: thing()),
    "method": (lambda: [1, 2, 3].pop, lambda thing: thing()),
    "array": (lambda: np.zeros(2), lambda thing: np.add(thing, 1, out=thing).tolist()),
    "array of lists": (lambda: np.array([[1], [1, 2]], object), lambda thing: thing[1].pop()),
    "random": (lambda: random.Random(1), lambda thing: thing.random()),
    "generator": (lambda: np.random.default_rng(1), lambda thing: thing.random()),
    "random state": (lambda: np.random.RandomState(1), lambda thing: thing.normal()),
    "rect": (lambda: pygame.Rect(0, 0, 1, 1), lambda thing: thing.move_ip(1, 0) or thing.x),
    "vector": (lambda: pygame.Vector2(1, 0), lambda thing: thing.rotate_ip(30) or thing.x),
    "surface": (lambda: pygame.Surface((2, 2)), paint),
    "subsurface": (lambda: pygame.Surface((4, 4)).subsurface((2, 2, 2, 2)), paint),
    "mask": (lambda: pygame.Mask((2, 2)), lambda thing: thing.invert() or thing.count()),
    "sprites": (
        lambda: pygame.sprite.Group(pygame.sprite.Sprite(), pygame.sprite.Sprite()),
        lambda thing: thing.sprites()[0].kill() or len(thing),
    ),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_ordinary_state_is_put_back_without_calling_the_constructor_again(kind):
    make, change = CHANGES[kind]
    instances = Instances(lambda: Holder(make()))
    made = Holder.made
    assert [change(instances.unused().thing) for _ in range(3)] == [change(make())] * 3
    assert Holder.made == made


@pytest.mark.parametrize("make", [lambda: (n for n in range(9)), lambda: iter([1, 2, 3]), lambda: cycle([1, 2])])
def test_state_out_of_reach_gets_a_new_instance_and_closing_the_old_one_ends_nothing(make):
    pygame.font.init()
    instances = Instances(lambda: Holder(make()))
    first = instances.env
    assert [next(instances.unused().thing) for _ in range(3)] == [next(make())] * 3
    assert first.is_closed
    assert pygame.font.get_init()


def test_an_instance_that_opens_something_in_its_first_episode_is_closed():
    instances = Instances(Holder)
    first = instances.unused()
    first.thing = (n for n in range(9))
    assert instances.unused().thing is None
    assert first.is_closed


def test_views_stay_views_and_new_attributes_go():
    holder = Holder(np.zeros((2, 2)))
    holder.row = holder.thing[0]
    snapshot = Snapshot(holder)
    holder.extra = 1
    snapshot.restore()
    holder.row += 1
    assert holder.thing.sum() == 2
    assert not hasattr(holder, "extra")


def test_a_box2d_world_is_never_taken_for_plain_python():
    box2d = pytest.importorskip("Box2D")
    with pytest.raises(OpaqueError):
        Snapshot(box2d.b2World())


@pytest.mark.parametrize("target", ["leaky.py", "gym:BipedalWalker-v3"])
def test_scores_are_the_same_in_any_order_on_any_workers_and_in_a_replay(target):
    if target.startswith("gym:"):
        pytest.importorskip("Box2D")
    Path("leaky.py").write_text(LEAKY)
    with open_arena(target, 2, options={"max_ticks": 120}) as arena:
        networks = arena.random_networks(4)
        together = arena.play(networks, SEEDS).fitness
        arena.close()
        for index in reversed(range(networks.size)):
            alone = [arena.play(networks.single(index), np.array([seed])).fitness.item() for seed in SEEDS]
            assert alone == together[index].tolist()
        for seed, fitness in zip(SEEDS.tolist(), together[0], strict=True):
            replay = arena.replay(networks.single(0), seed)
            replay.advance(120)
            assert replay.states[0].fitness == fitness


def test_check_passes_a_game_that_only_a_new_instance_resets(monkeypatch):
    monkeypatch.setattr("evolve.arenas.arena.TIMED_SECONDS", 0.01)
    Path("leaky.py").write_text(LEAKY)
    assert evolve.check("leaky.py")["steps_per_second"] > 0


@pytest.mark.parametrize("name", ["eval_genome", "eval_genomes"])
def test_a_genomes_id_follows_from_the_seed_and_its_place(name):
    Path("ids.py").write_text(
        "def eval_genome(genome, config):\n    return genome.key\n"
        "def eval_genomes(genomes, config):\n    for key, genome in genomes:\n        genome.fitness = key\n"
    )
    with open_arena(f"ids.py:{name}", 2, options={"neat_config": neat_text()}) as arena:
        networks = arena.random_networks(5)
        ids = arena.play(networks, SEEDS).fitness
        assert len(np.unique(ids)) == ids.size
        assert 0 < ids.min() <= ids.max() < 2**31
        assert np.array_equal(arena.play(networks, SEEDS[::-1]).fitness, ids[:, ::-1])
