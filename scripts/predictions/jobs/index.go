// index N: builds a search index of N documents.
package main

import (
	"fmt"
	"math/rand"
	"os"
	"strconv"
	"strings"
)

type posting struct{ document, position int32 }

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	vocabulary := rand.NewZipf(rand.New(rand.NewSource(1)), 1.1, 2, 5000000)
	var documents []string
	for i := 0; i < count; i++ {
		words := make([]string, 40)
		for j := range words {
			words[j] = "w" + strconv.FormatUint(vocabulary.Uint64(), 36)
		}
		documents = append(documents, strings.Join(words, " "))
	}

	index := map[string][]posting{}
	for i, text := range documents {
		for j, word := range strings.Fields(text) {
			index[word] = append(index[word], posting{int32(i), int32(j)})
		}
	}
	fmt.Println(len(index), documents[index["w1"][0].document])
}
