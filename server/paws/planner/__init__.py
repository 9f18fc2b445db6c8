"""From a request to a plan: the brief, tool selection and the repair loop."""
