package testkit

// KeyWithHash gives the key that has a hash under seed 0 at the first attempt. The mixing is a
// bijection, which lets tests put keys on any start that they like, as an adversary could.
func KeyWithHash(h uint64) uint64 {
	const inverse1, inverse2 = 0x4F74430C22A54005, 0x9CB4B2F8129337DB
	h = (h ^ h>>33) * inverse2
	h = (h ^ h>>33) * inverse1
	return h ^ h>>33
}
