package project

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func needTerraform(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs Terraform")
	}
	if _, err := exec.LookPath("terraform"); err != nil {
		if os.Getenv("TFHATCH_TEST_STRICT") != "" || os.Getenv("CI") != "" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
}

func terraformCommand(t *testing.T, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "terraform", args...)
	cmd.Dir = dir
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "TF_") }), "CHECKPOINT_DISABLE=1")
	return cmd
}

func runTerraform(t *testing.T, dir string, args ...string) string {
	t.Helper()
	output, err := terraformCommand(t, dir, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("terraform %s: %v\n%s", args[0], err, output)
	}
	return string(output)
}

// console gives the text that Terraform makes of an expression.
func console(t *testing.T, dir, expr string) string {
	t.Helper()
	var problems strings.Builder
	cmd := terraformCommand(t, dir, "console", "-no-color")
	cmd.Stdin, cmd.Stderr = strings.NewReader("base64encode("+expr+")\n"), &problems
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("terraform console: %v\n%s", err, problems.String())
	}
	text, err := base64Decode(strings.Trim(string(output), "\"\r\n"))
	if err != nil {
		t.Fatalf("terraform console gave %s", output)
	}
	return text
}

// terraformAccepts reports whether Terraform can load a root and its values.
func terraformAccepts(t *testing.T, dir string) bool {
	return terraformCommand(t, dir, "init").Run() == nil && terraformCommand(t, dir, "plan", "-input=false").Run() == nil
}

// seeds is how many seeds a property test tries. TFHATCH_TEST_SEEDS asks for a longer sweep.
func seeds(t *testing.T, usual uint64) uint64 {
	text, isSet := os.LookupEnv("TFHATCH_TEST_SEEDS")
	if !isSet {
		return usual
	}
	count, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		t.Fatalf("TFHATCH_TEST_SEEDS: %v", err)
	}
	return count
}
