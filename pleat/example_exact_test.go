package pleat_test

import (
	"fmt"
	"log"

	"github.com/pleatfilter/ribbon/pleat"
)

func ExampleBuildExactStrings() {
	blocked := []string{"ads.example", "tracker.example"}
	allowed := []string{"mail.example", "news.example", "shop.example"}
	set, err := pleat.BuildExactStrings(blocked, allowed, pleat.ExactOptions{KeyKind: pleat.Lowercase})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.ContainsString("Ads.Example"), set.ContainsString("news.example"))
	// Output: true false
}
