package known

import (
	"fmt"
	"testing"
)

func BenchmarkAround(b *testing.B) {
	for _, packages := range []int{1, 200} {
		b.Run(fmt.Sprint(packages, " secret files"), func(b *testing.B) {
			root, write := newProject(b)
			for i := range packages {
				var content string
				for key := range 8 {
					content += fmt.Sprintf("K%d_TOKEN=sk_live_%dx%dabcdefghij\n", key, i, key)
				}
				write(fmt.Sprintf("packages/%d/.env", i), content)
			}
			for b.Loop() {
				Around(root)
			}
		})
	}
}
