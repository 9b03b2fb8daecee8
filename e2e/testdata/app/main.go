// Command app is the program in the tests' images.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"
	"time"
)

func main() {
	if len(os.Args) > 2 && os.Args[1] == "sleep" {
		pause, _ := time.ParseDuration(os.Args[2])
		fmt.Println("sleeping")
		time.Sleep(pause)
		return
	}
	if _, err := os.Stat("/src/greeting.txt"); err != nil {
		log.Fatal(err)
	}
	// Serving what was copied lets a test see what entered the build context.
	log.Fatal(http.ListenAndServe(":"+os.Getenv("PORT"), http.FileServer(http.Dir("/src"))))
}
