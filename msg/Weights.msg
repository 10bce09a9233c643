# The acting matrix W of y = tanh(W z), kappa included.

std_msgs/Header header
string[] muscles  # One per row.
uint32 rows
uint32 columns    # The sensors now, then their delayed copies if the delay is not zero.
float64[] data    # Row by row.
