name: reaudit
description: Say what Claude Code, Codex, Copilot, Gemini CLI and OpenCode will do with your agents and skills.
branding:
  icon: check-circle
  color: green

inputs:
  path:
    description: The project folder.
    default: "."
  base:
    description: >-
      Report only what changed since the merge base with this ref. By default it is the base of
      the pull request or merge group; on other events the whole fleet is audited.
    default: ""
  hosts:
    description: The hosts to judge for, separated by spaces or commas. By default, those in use.
    default: ""
  sarif-file:
    description: Also write the findings to this file, as SARIF.
    default: ""
  second-opinion:
    description: >-
      With "true", add a language model's opinion to the job's summary. It decides nothing, and a
      pull request from a fork is never sent.
    default: "false"
  opinion-key:
    description: The key for that model, from a secret.
    default: ""
  opinion-url:
    description: The base address of its API.
    default: ""
  opinion-api:
    description: The protocol that the address speaks, which is anthropic or openai.
    default: ""
  opinion-model:
    description: The model's name.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install reaudit
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I: the working folder may hold a fork's code, and Python must import none of it.
      # This Python finds its own library only in a hosted runner's tool cache, or by the variable.
      run: |
        export LD_LIBRARY_PATH=${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
        "$PYTHON" -I -m venv "$RUNNER_TEMP/reaudit"
        "$RUNNER_TEMP/reaudit/bin/python" -I -m pip install --quiet --disable-pip-version-check \
          --no-deps --requirement "$GITHUB_ACTION_PATH/deploy/requirements-check.txt" \
          "$GITHUB_ACTION_PATH"

    - id: answers
      if: inputs.second-opinion == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/reaudit-cache
        key: reaudit-opinions-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: reaudit-opinions-

    - name: Audit
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_HOSTS: ${{ inputs.hosts }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        QUEUE_HEAD: ${{ github.event.merge_group.head_sha }}
        INPUT_SECOND_OPINION: ${{ inputs.second-opinion }}
        REAUDIT_OPINION_KEY: ${{ inputs.opinion-key }}
        REAUDIT_OPINION_URL: ${{ inputs.opinion-url }}
        REAUDIT_OPINION_API: ${{ inputs.opinion-api }}
        REAUDIT_OPINION_MODEL: ${{ inputs.opinion-model }}
        PULL_HOME: ${{ github.event.pull_request.head.repo.full_name }}
        RUN_HOME: ${{ github.event.workflow_run.head_repository.full_name }}
      run: |
        export LD_LIBRARY_PATH=${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

        # In a container the checkout belongs to another user, and git would refuse to read it.
        count=${GIT_CONFIG_COUNT:-0}
        export "GIT_CONFIG_KEY_$count=safe.directory" "GIT_CONFIG_VALUE_$count=*"
        export GIT_CONFIG_COUNT=$((count + 1))

        base=$INPUT_BASE
        wanted=
        if [[ -z $base && -n ${GITHUB_BASE_REF:-} ]]; then
          base=refs/remotes/origin/$GITHUB_BASE_REF
          wanted=+refs/heads/$GITHUB_BASE_REF:$base
        elif [[ -z $base && -n $QUEUE_BASE ]]; then
          base=$QUEUE_BASE
          wanted=$QUEUE_BASE
        fi

        # The default checkout is one commit deep, and a merge base needs history.
        if [[ -n $wanted && $(git -C "$INPUT_PATH" rev-parse --is-shallow-repository) == true ]]; then
          head=$(git -C "$INPUT_PATH" rev-parse HEAD)
          if ! git -C "$INPUT_PATH" fetch --quiet --no-tags --unshallow origin "$wanted" "$head"; then
            echo "::error title=reaudit::The base could not be fetched. Check out with fetch-depth: 0."
            exit 2
          fi
        fi

        # A checkout without the change would pass for lack of anything new.
        holds() {
          git -C "$INPUT_PATH" merge-base --is-ancestor "$1" HEAD 2>/dev/null ||
            [[ $(git -C "$INPUT_PATH" cat-file commit HEAD) == *$'\n'"parent $1"$'\n'* ]]
        }
        if [[ ${GITHUB_EVENT_NAME:-} == pull_request_target ]] && ! holds "${PULL_HEAD:-none}"; then
          echo "::error title=reaudit::The pull request was not read: under pull_request_target the checkout holds the base branch. Run on pull_request, which needs no secret."
          exit 2
        fi
        proposed=${PULL_HEAD:-$QUEUE_HEAD}
        if [[ -n $wanted && -n $proposed ]] && ! holds "$proposed"; then
          echo "::error title=reaudit::The change was not read: the checkout lacks its commit $proposed. Give actions/checkout no ref."
          exit 2
        fi

        check=("$RUNNER_TEMP/reaudit/bin/python" -I -m bot check --no-user)
        if [[ -n $base ]]; then check+=("--base=$base"); fi
        read -r -a hosts <<< "${INPUT_HOSTS//[,$'\n']/ }"
        for host in "${hosts[@]}"; do check+=("--host=$host"); done

        if [[ -n $INPUT_SARIF_FILE ]]; then
          # Findings end the step below, once they are annotated.
          "${check[@]}" --format=sarif -- "$INPUT_PATH" > "$INPUT_SARIF_FILE" || [[ $? == 1 ]] || exit 2
        fi

        if [[ $INPUT_SECOND_OPINION == true ]]; then
          # Some events give a fork's change the repository's secrets. A deleted fork has no name.
          home=${PULL_HOME:-$RUN_HOME}
          if [[ -n $home${GITHUB_BASE_REF:-} && $home != "$GITHUB_REPOSITORY" ]]; then
            echo "::notice title=reaudit::No opinion was had: a fork's change is not sent to a model."
          else
            check+=(--second-opinion)
            export XDG_CACHE_HOME=$RUNNER_TEMP/reaudit-cache
          fi
        fi
        "${check[@]}" --format=github "--summary=$GITHUB_STEP_SUMMARY" -- "$INPUT_PATH"

    # Also after findings, which fail the step above.
    - if: ${{ !cancelled() && steps.answers.outputs.cache-primary-key }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/reaudit-cache
        key: ${{ steps.answers.outputs.cache-primary-key }}
