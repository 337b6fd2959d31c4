# Completion of tensorctl in fish. The program itself knows what may come next.

function __tensorctl_complete
    set -l program (commandline --current-process --tokenize)[1]
    set -l line (commandline --current-process --cut-at-cursor | string collect)
    set -l answer ($program completion fish --line "$line" 2>/dev/null)
    set -q answer[1]; or return
    set -l head (string split --max 1 \t -- $answer[1])
    set -l token (commandline --current-token --cut-at-cursor | string replace --regex '^[\'"]' '')
    set -l lead (string replace --regex -- (string escape --style=regex -- "$head[2]")'$' '' "$token")
    set -e answer[1]
    if test $head[1] = files
        set answer (__fish_complete_path "$head[2]")
    end
    string join \n -- "$lead"$answer
end

complete --command tensorctl --no-files --arguments '(__tensorctl_complete)'
