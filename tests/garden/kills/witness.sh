# As witness.py does, for a step named $name. Its nonce is its reply.
trace() { echo "$*" >> "$HOME/witness/trace"; }
nonce=$$-$(date +%N)
exec 9> "$HOME/witness/$name.lock"
trace start "$name" "$nonce"
flock -n 9 || trace fault "$name" overlaps an earlier attempt
# This holds the lock until it is killed, and has neither the step's session nor a parent.
(setsid sleep 600 > /dev/null 2>&1 &)
finish() { trace end "$name" "$nonce"; echo "$name $nonce"; }
