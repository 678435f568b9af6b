package pleatbeam

import (
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/reflectx"
)

// registerFast registers a DoFn that sees every element, and lets Beam call its ProcessElement without reflection.
// The method's signature must also have been given to a register.Function call.
//
// Beam's register.DoFn calls do the same, but they add most of a minute and 3 GB to the compiling of this package.
func registerFast[F any](processElement func(*F) any) {
	beam.RegisterDoFn(new(F))
	reflectx.RegisterStructWrapper(reflect.TypeFor[F](), func(fn any) map[string]reflectx.Func {
		return map[string]reflectx.Func{"ProcessElement": reflectx.MakeFunc(processElement(fn.(*F)))}
	})
}
