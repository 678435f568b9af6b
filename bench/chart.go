package main

func chart(c comparison, machine string) []byte { return nil }
