"""Unity ML-Agents' .demo files."""
