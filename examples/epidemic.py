"""An epidemic among 20,000 agents, with sliders and a live plot. It needs the extra "gui".

    python examples/epidemic.py

The sick infect those in their cell of a grid, recover, and in time lose their immunity.
"""

from dataclasses import dataclass

import numpy as np

import ecsgl as eg

COUNT, SIDE, CELLS = 20_000, 580, 90
STATES = {"Well": "#5d86e8", "Sick": "#ff6b5e", "Immune": "#4fd1a5"}
COLORS = np.array([eg.Tint(color).color for color in STATES.values()])


@dataclass
class Disease:
    infection: float = 4.0  # A second, for each sick neighbour.
    recovery: float = 0.3
    waning: float = 0.04
    speed: float = 45.0


def build(app):
    world, disease, rng = app.world, Disease(), np.random.default_rng(1)
    state, turn = np.zeros(COUNT, int), rng.uniform(0, 2 * np.pi, COUNT)
    heading = np.column_stack([np.cos(turn), np.sin(turn)])
    places = eg.Transform.many(position=rng.uniform(-SIDE / 2, SIDE / 2, (COUNT, 2)))
    world.spawn_batch(COUNT, places, eg.Circle(1.3), eg.Tint())
    app.view.camera2d.position = (-160, 0)

    def reset():
        state[:] = 0
        state[rng.choice(COUNT, 5)] = 1
        panel.clear_plots()

    @app.system(fixed=True)
    def spread(world, dt):
        with world.query(eg.Transform, eg.Tint) as (t, tint):
            at = t.position[:, :2] + heading * disease.speed * dt
            heading[abs(at) > SIDE / 2] *= -1
            t.position = at = at.clip(-SIDE / 2, SIDE / 2)
            cell = ((at / SIDE + 0.5) * (CELLS - 1e-9)).astype(int) @ (CELLS, 1)
            sick = np.bincount(cell, state == 1)[cell]
            rate = np.choose(state, [disease.infection * sick, disease.recovery, disease.waning])
            state[:] = (state + (rng.random(COUNT) < rate * dt)) % 3
            tint.color = COLORS[state]

    panel = app.tune(disease, infection=(0, 8), recovery=(0, 1), waning=(0, 0.5), speed=(0, 100))
    panel.button("Reset", reset)
    for n, (name, color) in enumerate(STATES.items()):
        panel.plot(name, lambda n=n: (state == n).sum(), axis="agents", color=color, seconds=15)
    reset()
    return disease, state


if __name__ == "__main__":
    try:
        with eg.App(title="Epidemic", fixed_rate=30, background="#11141b") as app:
            build(app)
            if app.headless:
                for _ in range(90):
                    app.step(0.1, render=False)
                app.window.save("epidemic.png")
                print("No display: wrote epidemic.png")
            else:
                app.run()
    except eg.EcsglError as error:
        raise SystemExit(str(error)) from None
