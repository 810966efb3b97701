"""The roguelike of Rodrigues et al.: reach each day's exit before the food runs out."""
