"""MuJoCo's models and states, drawn in any number of environments."""
