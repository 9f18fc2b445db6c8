"""PAWS, the Progressive Autonomous Workflow Server."""
