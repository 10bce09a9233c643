# Sent once for each thing that is done with a snapshot.

string action  # save, recall, delete, ...
string name
string message
