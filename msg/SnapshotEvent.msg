# Sent once for each snapshot request that succeeded.

string action  # save, recall, delete, ...
string name
string message
