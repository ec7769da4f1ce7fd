"""Plain programs that mix what games and simulators do, each beside the quickest peer.

`programs` lists and times them, and each library has a module with its own `Stage`.
"""
