# Its first attempt is always one that the gate refuses.
name=$(sed -n 's/^Sign as \(.*\)\.$/\1/p')
. "$HOME/witness.sh"
case $name-$GARDEN_ATTEMPT in
agent.*-1) ;;
agent.*) echo "$nonce" > "$name" ;;
branch.*-1) echo spoilt > src/keep; git commit -qm spoilt src/keep ;;
branch.*) echo "$nonce" > src/work; git commit -qm work src/work || exit ;;
esac
sleep 0.02
finish
