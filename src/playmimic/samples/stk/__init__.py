"""SuperTuxKart's battle mode, with the game's own AI as the teacher."""
