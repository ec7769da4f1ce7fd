"""Runs before a frozen program, which starts a copy of itself to feed the sound card."""

import os
import sys

if "ECSGL_AUDIO_PLAYER" in os.environ:
    from ecsgl.plugins.audio.player import main

    main()
    sys.exit()
