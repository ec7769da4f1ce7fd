"""Counters of the work that frames do."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(slots=True)
class Stats:
    """The work done since the last `step()` began, and the bytes that the cache holds now.

    `drawn` and `culled` count entities in and out of view, and `draw_calls` those of the scene.
    `builds` counts by part. `uploaded_bytes` went to the GPU. `cache_hits`, `evictions` and
    `gpu_bytes` are the cache's. `systems` has the seconds that each took, by name, and `steps`
    those of drawing: extract, cull, prepare, queue, render and collect.
    """

    draw_calls: int = 0
    uploaded_bytes: int = 0
    cache_hits: int = 0
    evictions: int = 0
    drawn: int = 0
    culled: int = 0
    builds: Counter[str] = field(default_factory=Counter)
    gpu_bytes: int = 0
    systems: dict[str, float] = field(default_factory=dict)  # Seconds, by name.
    steps: dict[str, float] = field(default_factory=dict)

    def summary(self) -> str:
        """The counters as lines of text."""
        builds = ", ".join(f"{count:,} {part}" for part, count in self.builds.items())
        return (
            f"{self.draw_calls:,} draw calls\n{self.drawn:,} drawn, {self.culled:,} culled\n"
            f"{self.uploaded_bytes / 1024:,.1f} KiB uploaded\n"
            f"{self.gpu_bytes / 2**20:,.1f} MiB in the cache\nbuilt: {builds or 'nothing'}"
        )

    def restart(self) -> None:
        self.draw_calls = self.uploaded_bytes = self.drawn = self.culled = 0
        self.cache_hits = self.evictions = 0
        self.builds, self.systems, self.steps = Counter(), {}, {}
