package pleat

import (
	"maps"
	"reflect"
	"slices"
	"unsafe"
)

// addressesIn gives the distinct pointers and channels that keys hold. There may be far fewer
// of those than keys: all IPv4 values of netip.Addr, for example, hold the same one.
func addressesIn[K comparable](keys []K) []unsafe.Pointer {
	if !mayHoldAddress(reflect.TypeFor[K]()) {
		return nil
	}
	seen := map[unsafe.Pointer]struct{}{}
	note := func(part reflect.Value) {
		if isAddress(part.Kind()) && !part.IsNil() {
			seen[part.UnsafePointer()] = struct{}{}
		}
	}
	for i := range keys {
		eachPart(reflect.ValueOf(&keys[i]).Elem(), note)
	}
	return slices.AppendSeq(make([]unsafe.Pointer, 0, len(seen)), maps.Keys(seen))
}

func isAddress(kind reflect.Kind) bool {
	return kind == reflect.Pointer || kind == reflect.Chan || kind == reflect.UnsafePointer
}

func mayHoldAddress(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() > 0 && mayHoldAddress(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if mayHoldAddress(t.Field(i).Type) {
				return true
			}
		}
	}
	return t.Kind() == reflect.Interface || isAddress(t.Kind())
}

// eachPart visits what is inside v's arrays, structs and interfaces, at any depth. It visits
// an interface too, before its contents, and does not follow pointers.
func eachPart(v reflect.Value, visit func(reflect.Value)) {
	switch v.Kind() {
	case reflect.Array:
		for i := range v.Len() {
			eachPart(v.Index(i), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			eachPart(v.Field(i), visit)
		}
	case reflect.Interface:
		if visit(v); !v.IsNil() {
			eachPart(v.Elem(), visit)
		}
	default:
		visit(v)
	}
}
