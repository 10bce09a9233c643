"""`Dep` as an exploration policy for a Gymnasium vector environment, here MyoSuite's arm.

pip install myosuite
python examples/gymnasium_exploration.py
"""

import gymnasium
import numpy as np

from dep_controller import Dep

ARM = "myosuite:myoArmReachFixed-v0"
SETTINGS = {"kappa": 5.0, "tau": 0.1, "lag": 0.1, "delay": 0.0, "saturation": 10.0}


def explore(envs, policy, sense, steps, seed=0, noise=0.05):
    """Yield what each `envs.step` returns. `sense(observations)` gives a signal for each action."""
    space, random = envs.single_action_space, np.random.default_rng(seed)
    middle, half = (space.high + space.low) / 2, (space.high - space.low) / 2
    observations, _ = envs.reset(seed=seed)
    for _ in range(steps):
        # DEP amplifies motion and makes none, so a little noise starts each body its own way.
        commands = policy(sense(observations)) + random.normal(0, noise, envs.action_space.shape)
        result = envs.step((middle + half * commands.clip(-1, 1)).astype(space.dtype))
        observations = result[0]
        yield result


def contractions(envs):
    """A `sense` for MuJoCo muscles. Each signal must rise when its own action does."""
    low, high = envs.envs[0].unwrapped.model.actuator_lengthrange.T

    def sense(_):
        lengths = np.array([env.unwrapped.data.actuator_length for env in envs.envs])
        return (high + low - 2 * lengths) / (high - low)

    return sense


def make_dep(envs, **settings):
    """One `Dep` serves all environments, with a matrix C for each."""
    rate = 1 / envs.envs[0].unwrapped.dt
    return Dep(envs.single_action_space.shape[0], "arm-paper", rate=rate, **SETTINGS | settings)


if __name__ == "__main__":
    envs = gymnasium.make_vec(ARM, 4, "sync")
    steps = explore(envs, make_dep(envs).step, contractions(envs), steps=500)
    print("mean reward:", np.mean([rewards for _, rewards, *_ in steps]))
