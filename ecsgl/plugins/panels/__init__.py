"""Panels, live plots and the inspector, on Dear ImGui."""
