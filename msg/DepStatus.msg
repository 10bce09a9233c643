# What the controller is doing. Sent ten times a second.

string WAITING="waiting"    # No usable readings arrive.
string LEARNING="learning"
string FROZEN="frozen"      # The parameter `learning` is false.
string PAUSED="paused"      # Learning waits until the arm is enabled and moving again.
string EXPLORING="exploring"  # Learning, with repellers: the parameter `explore` is true.

std_msgs/Header header     # The stamp of the latest readings.
string mode
string snapshot            # The recalled snapshot, for as long as the matrix is that snapshot's.
bool blending              # A recall or a new setting is still fading in.
float64 cycle_time_median  # s from complete readings to the target, over the last second.
float64 cycle_time_max     # s
uint64 cycles              # Readings answered.
uint64 overruns            # Control periods that passed without an answer; a long gap counts once.
uint64 rejected            # Messages dropped as incomplete or not finite.
