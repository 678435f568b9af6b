//go:build !gc || purego

package tier

const assembly = false
