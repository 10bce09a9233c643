"""The space that the fingertip of MyoSuite's arm covers under DEP, white noise and deprl.

docs/other-bodies.md says what to install.
"""

import argparse
import importlib.util
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium_exploration import ARM, contractions, explore, make_dep

CUBE = 0.05  # m
# The best of 18 settings on another seed, as our own are.
DEPRL_TUNED = {"tau": 8}


def white_noise(seed, extreme=False):
    random = np.random.default_rng((seed, 1))
    if extreme:
        return lambda x: random.choice((-1.0, 1.0), x.shape)
    return lambda x: random.uniform(-1, 1, x.shape)


def shuffled(policy, muscles, seed):
    """The control: with each muscle given another's signal, the inverse model is wrong."""
    order = np.random.default_rng((seed, 2)).permutation(muscles)
    return lambda x: policy(x[:, order])


def deprl(envs, **settings):
    # Its package imports a whole RL stack, and the rule needs only this file.
    folder = importlib.util.find_spec("deprl").submodule_search_locations[0]
    spec = importlib.util.spec_from_file_location("peer", Path(folder, "dep_controller.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.torch.set_num_threads(1)
    peer = module.DEP()
    peer.params |= settings
    peer.initialize(envs.single_action_space, envs.single_action_space)
    return lambda contraction: peer.step(-contraction)  # It takes lengths.


def make_arms(count, seconds):
    """Arms that are never reset, however far the hand strays from its target."""
    steps = {"max_episode_steps": round(1000 * seconds)}
    return gymnasium.make_vec(ARM, count, "sync", far_th=np.inf, **steps)


def fingertips(envs, policy, seconds, seed):
    """Their paths: (environments, steps, 3)."""
    arms = [env.unwrapped for env in envs.envs]
    steps = explore(envs, policy, contractions(envs), round(seconds / arms[0].dt), seed)
    paths = []
    for _, _, terminated, *_ in steps:
        if terminated.any():
            raise RuntimeError("an arm's physics diverged, so its path would mean nothing")
        paths.append([arm.data.site_xpos[arm.tip_sids[0]].copy() for arm in arms])
    return np.swapaxes(paths, 0, 1)


def cubes(points):
    return len(np.unique(np.floor(points.reshape(-1, 3) / CUBE), axis=0))


def draw(results, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(2.1 * len(results), 4.4), layout="constrained")
    columns = figure.subplots(2, len(results), sharex=True, sharey="row").T
    for (name, paths), (above, behind) in zip(results.items(), columns, strict=True):
        x, y, z = paths.reshape(-1, 3).T
        above.plot(x, y, ",", alpha=0.3)
        behind.plot(x, z, ",", alpha=0.3)
        above.set_title(f"{name}\n{cubes(paths)} cubes", size=10)
        behind.set(xlabel="x, m", aspect=1)
        above.set(aspect=1)
    columns[0][0].set_ylabel("y, m")
    columns[0][1].set_ylabel("z, m")
    with path.open("xb") as file:
        figure.savefig(file, dpi=80)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arms", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="A new PNG file for the picture.")
    options = parser.parse_args()
    if options.out and options.out.exists():
        parser.error(f"{options.out} exists already")
    envs, seed = make_arms(options.arms, options.seconds), options.seed
    muscles = envs.single_action_space.shape[0]
    policies = {
        "white noise": white_noise(seed),
        "white noise, on or off": white_noise(seed, extreme=True),
        "Dep, signals shuffled": shuffled(make_dep(envs).step, muscles, seed),
        "Dep": make_dep(envs).step,
    }
    if importlib.util.find_spec("deprl"):
        policies |= {"deprl": deprl(envs), "deprl, tuned": deprl(envs, **DEPRL_TUNED)}
    results = {}
    for name, policy in policies.items():
        results[name] = paths = fingertips(envs, policy, options.seconds, seed)
        each = [cubes(path) for path in paths]
        spread = f"median {np.median(each):.0f} ({min(each)} to {max(each)})"
        print(f"{name:24} {cubes(paths):5} cubes in all; one arm: {spread}", flush=True)
    if options.out:
        draw(results, options.out)


if __name__ == "__main__":
    main()
