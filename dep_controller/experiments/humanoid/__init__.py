"""The paper's experiments on humanoids that touch or see each other."""
