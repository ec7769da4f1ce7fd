"""Timers and tweens: what `app.after`, `app.every` and `app.tween` come down to."""
