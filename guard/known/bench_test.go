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

// BenchmarkManyValues reads a large file again, beside a template as large. Its time must grow no faster than they do.
func BenchmarkManyValues(b *testing.B) {
	for _, count := range []int{1000, 8000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			root, write := newProject(b)
			var own, public []byte
			for i := range count {
				own, public = fmt.Appendf(own, "A_KEY=own-words-%d\n", i), fmt.Appendf(public, "A_KEY=public-words-%d\n", i)
			}
			write(".env.example", string(public))
			for b.Loop() {
				own = append(own, '\n')
				write(".env", string(own))
				Around(root)
			}
		})
	}
}
