"""The Gymnasium example: alone, beside other copies, and in worker processes."""

import runpy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from tests.support import ROOT, run_python


@pytest.fixture(scope="module")
def make():
    runpy.run_path(str(ROOT / "examples" / "gym_env.py"))
    yield lambda: gym.make("Rover-v0", render_mode="rgb_array", side=32).unwrapped
    del gym.registry["Rover-v0"]


def test_it_passes_gymnasiums_checks(make):
    with make() as env:
        check_env(env)


def test_a_policy_that_sees_only_labels_reaches_the_beacon(make):
    with make() as other, make() as env:
        other.reset(seed=1)
        seen, _ = env.reset(seed=0)
        other.close()  # Copies in one process close in any order.
        assert np.unique(seen["label"][2]).tolist() == [0, 1, 2, 3]
        distance, rewards, arrived = env.beacon.position.length, [], False
        while not arrived and len(rewards) < 60:
            columns = np.nonzero(seen["label"][0] == 2)[1]
            action = (1, (15.5 - columns.mean()) / 16) if len(columns) else (0, 1)
            seen, reward, arrived, _, _ = env.step(np.array(action, np.float32))
            rewards.append(reward)
        assert arrived
        assert distance < sum(rewards) < distance + 0.3  # One for arriving, and it stops 1 short.


VECTORS = """
import gymnasium as gym, numpy as np, ecsgl as eg
import examples.gym_env

def play(mode, count=2, **options):
    envs = gym.make_vec("Rover-v0", count, mode, options, side=32)
    try:
        envs.reset(seed=3)
        return envs.step(np.array([(1, 0.5), (-1, 0)], np.float32)[:count])[0]
    except eg.EcsglError as error:
        return str(error)
    finally:
        envs.close(terminate=True)

forked, here = play("async", context="fork"), play("sync")
print('context="spawn"' in play("async", context="fork"))
for seen in forked, play("async", 1, context="spawn"):
    print(all(np.array_equal(seen[name], here[name][: len(seen[name])]) for name in here))
print(len(np.unique(here["label"])), np.array_equal(*here["color"]))
"""


def test_workers_see_what_one_process_sees_and_a_late_fork_names_the_way_out():
    result = run_python("-c", VECTORS)
    assert result.stdout.split() == ["True", "True", "True", "4", "False"], result.stderr
