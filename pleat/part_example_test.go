package pleat_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"

	"github.com/pleatfilter/ribbon/pleat"
)

// Each turn of the two loops over parts could run on a machine of its own.
func ExamplePlan() {
	ctx, keys := context.Background(), multiplesOf3(1000)
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	// collect stands for an engine's shuffle.
	collect := func(plan *pleat.Plan, number int) *pleat.PartBuilder {
		part, err := plan.NewPart(number)
		check(err)
		for _, key := range keys {
			if plan.PartOf(key) == number {
				check(part.AddBatch([]uint64{key}, nil))
			}
		}
		return part
	}

	plan, err := pleat.NewPlan(pleat.Options{}, 4)
	check(err)
	var total pleat.Tally
	for number := range plan.Parts() {
		tally, err := collect(plan, number).Count(ctx)
		check(err)
		total = total.Add(tally)
	}

	plan, err = plan.Counted(total)
	check(err)
	var names []string
	files := map[string][]byte{}
	for number := range plan.Parts() {
		var file bytes.Buffer
		check(collect(plan, number).BuildTo(ctx, &file))
		name := fmt.Sprint("part-", number)
		names, files[name] = append(names, name), file.Bytes()
	}

	var joined bytes.Buffer
	_, err = plan.Join(ctx, &joined, names, func(name string) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(files[name])), nil
	})
	check(err)
	filter, err := pleat.View(joined.Bytes())
	check(err)
	fmt.Println(filter.Len(), filter.Contains(300))
	// Output: 1000 true
}
