"""ecsgl's optional parts. They use only public names, as a user's plugin would."""
