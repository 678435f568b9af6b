package rate

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]float64{
		"0.01": 0.01, "1%": 0.01, "0.1 %": 0.001, "1e-6": 1e-6, "1/1024": 0x1p-10, "0x1p-32": 0x1p-32, "1/1e6": 1e-6,
		"1/0100": 0.01, "010/100": 0.1, "010%": 0.1,
		"2^-20": 0x1p-20, "1/2^10": 0x1p-10, "2^-010": 0x1p-10, "2^20": 0, "2^-33": 0, "2^": 0,
		"": 0, "0": 0, "1": 0, "1/0": 0, "-1/-4": 0, "1/8/2": 0, "0,1%": 0, "1e-10": 0, "NaN": 0,
	} {
		if got, err := Parse(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: %v, %v; want %v", text, got, err, want)
		}
	}
}
