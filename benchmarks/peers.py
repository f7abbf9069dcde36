"""The peers, each set up as its authors would for speed. Each call runs in a fresh process and prints JSON.

Usage: peers.py FUNCTION JSON_ARGUMENTS
"""

import json
import os
import sys
import time
from functools import cache
from itertools import pairwise


def evosax(hidden, population, episodes, generations, runs):
    """OpenAI-ES on Pendulum, with tanh units. One jitted function is a whole generation, and compiling is not timed.

    It returns the run with the median time.
    """
    import gymnax
    import jax
    import jax.numpy as jnp
    import optax
    from evosax.algorithms import Open_ES
    from evosax.core.fitness_shaping import centered_rank_fitness_shaping_fn

    env, rules = gymnax.make("Pendulum-v1")
    layers = [(jnp.zeros((below, above)), jnp.zeros(above)) for below, above in pairwise([3, *hidden, 1])]
    tuning = {"optimizer": optax.adam(0.1), "std_schedule": optax.constant_schedule(0.3)}  # the same as our es
    strategy = Open_ES(population, layers, fitness_shaping_fn=centered_rank_fitness_shaping_fn, **tuning)

    def episode(weights, key):
        def tick(carried, _):
            seen, world, alive = carried
            for matrix, biases in weights:
                seen = jnp.tanh(seen @ matrix + biases)
            action = 2 * seen
            seen, world, reward, done, *_ = env.step_env(key, world, action, rules)
            return (seen, world, alive & ~done), (alive * reward.squeeze(), alive)

        rewards, lived = jax.lax.scan(tick, (*env.reset_env(key, rules), True), length=rules.max_steps_in_episode)[1]
        return rewards.sum(), lived.sum()

    play = jax.vmap(episode, (None, 0))

    @jax.jit
    def generation(state, key, number):
        asking, playing, telling = jax.random.split(jax.random.fold_in(key, number), 3)
        members, state = strategy.ask(asking, state, strategy.default_params)
        returns, ticks = jax.vmap(play, (0, None))(members, jax.random.split(playing, episodes))
        state = strategy.tell(telling, members, -returns.mean(axis=1), state, strategy.default_params)[0]
        return state, ticks.sum()

    def run(seed, generations):
        key = jax.random.key(seed)
        state = strategy.init(key, layers, strategy.default_params)
        steps = 0
        began = time.perf_counter()
        for number in range(generations):
            state, ticks = generation(state, key, number)
            steps += int(ticks)
        return {"seconds": time.perf_counter() - began, "steps": steps}

    run(0, 2)
    return sorted((run(seed, generations) for seed in range(runs)), key=lambda run: run["seconds"])[runs // 2]


@cache
def environment(name):
    import gymnasium

    return gymnasium.make(name, disable_env_checker=True)


def play_pendulum(genome, config):
    import neat

    network = neat.nn.FeedForwardNetwork.create(genome, config)
    env = environment("Pendulum-v1").unwrapped
    total = 0.0
    for seed in range(8):
        seen = env.reset(seed=seed)[0]
        for _ in range(200):
            seen, reward, *_ = env.step([2 * network.activate(seen.tolist())[0]])
            total += reward
    return float(total)


def play_lander(genome, config):
    """The steps come back beside the reward, to be counted."""
    import neat

    network = neat.nn.FeedForwardNetwork.create(genome, config)
    env = environment("LunarLander-v3")
    steps = 0
    total = 0
    for seed in range(3):
        seen = env.reset(seed=seed)[0]
        done = False
        while not done:
            answers = network.activate(seen.tolist())
            seen, reward, ended, cut, _ = env.step(answers.index(max(answers)))
            steps += 1
            total += reward
            done = ended or cut
    return steps, total


def play_xor(genome, config):
    import neat

    network = neat.nn.FeedForwardNetwork.create(genome, config)
    return (4 - sum(abs(network.activate((a, b))[0] - (a ^ b)) for a in (0, 1) for b in (0, 1))) ** 2


def neat_python(game, population, generations):
    """With its ParallelEvaluator on every core, except for xor, where one process is faster."""
    import neat

    from evolve.interop.ini_keys import default_sections, ini_text
    from evolve.interop.objects import load_config

    games = {"pendulum": (3, 1, play_pendulum), "lander": (8, 4, play_lander), "xor": (2, 1, play_xor)}
    inputs, outputs, play = games[game]
    steps = []
    sections = default_sections()
    sections["NEAT"] |= {"pop_size": population, "no_fitness_termination": True}
    sections["DefaultGenome"] |= {"num_inputs": inputs, "num_outputs": outputs, "initial_connection": "full"}
    sections["DefaultGenome"]["activation_options"] = "sigmoid" if game == "xor" else "tanh"
    run = neat.Population(load_config(ini_text(sections)), seed=0)
    with neat.ParallelEvaluator(os.cpu_count(), play) as pool:

        def evaluate(genomes, config):
            if game != "xor":
                pool.evaluate(genomes, config)
            for _, genome in genomes:
                result = play(genome, config) if game == "xor" else genome.fitness
                ticks, genome.fitness = result if game == "lander" else (4 if game == "xor" else 1600, result)
                steps.append(ticks)

        evaluate(list(run.population.items())[:8], run.config)  # the workers' imports are not timed
        steps.clear()
        began = time.perf_counter()
        run.run(evaluate, generations)
        return {"seconds": time.perf_counter() - began, "steps": sum(steps), "generations": generations}


def genoxide_xor(population, generations):
    """Its fitness function is Python, so the time outside that function is its breeding."""
    import genoxide

    scoring = []

    def fitness(network):
        began = time.perf_counter()
        evaluator = network.feed_forward()
        errors = sum(abs(evaluator.activate((float(a), float(b)))[0] - (a ^ b)) for a in (0, 1) for b in (0, 1))
        scoring.append(time.perf_counter() - began)
        return (4 - errors) ** 2

    began = time.perf_counter()
    genoxide.Neat(2, 1, population_size=population, seed=1).run(fitness, generations=generations)
    seconds = time.perf_counter() - began
    return {"seconds": seconds, "breeding": seconds - sum(scoring)}


def genoxide_poles(genomes):
    """A network of 16 tanh units that balances both poles, played wholly in Rust on one thread."""
    import genoxide
    from genoxide.problems.control import SUCCESS_STEPS, Balance, DoublePole

    network = genoxide.nn.Mlp([6, 16, 1], "tanh", output_activation="tanh")
    task = DoublePole()
    search = genoxide.Cmaes(network.representation((-1, 1)), seed=1)
    weights = search.run(Balance(task, network), target=SUCCESS_STEPS, evaluations=100_000).best_genome
    began = time.perf_counter()
    steps = sum(task.run(network.policy(weights), SUCCESS_STEPS) for _ in range(genomes))
    return {"seconds": time.perf_counter() - began, "steps": steps}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))
